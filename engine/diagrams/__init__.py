"""Work out an expression for every combination of its inputs at once, without listing them. Nothing here does I/O.

A decision diagram holds a function of several variables, each of which takes one of a few positions. It is a decision
tree whose equal subtrees are shared. A branch node has a child for each position of its variable, and a leaf holds one
value of the function. A combination gives every variable a position, and so leads from the root to one leaf.

To lift a function is to apply it to diagrams in place of values. The result is the diagram of what the function gives
for each combination.
"""
