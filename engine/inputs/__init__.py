"""Read the files that users supply, in the forms that people save them, as items and ratings.

A record is one item's fields, or one row of ratings. A place says where a record is in its file, such as `row 3`.
A table is an input table: headings, and the rows under them. A notice is a warning to the user.
"""
