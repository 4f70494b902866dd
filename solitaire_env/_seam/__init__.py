"""The seam between the families of games and everything else, which is written once on top of it.

A family is a module that defines the names of `required.py`. The other files hold what it may override, each with a
default, by who needs it. Unless a kernel says that it peeks, its result must not depend on where the unseen cards lie.
A kernel that lists moves writes them into an array with room for MAX_MOVES, and returns how many there are.
"""
