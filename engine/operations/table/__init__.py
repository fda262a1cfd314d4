"""Sum up an edition by group, alone or against another, and check requirements on the figures."""
