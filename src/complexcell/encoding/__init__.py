"""Between users' tables and the models' units, in both directions."""
