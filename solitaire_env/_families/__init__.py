"""The families of games. All that knows a family's rules is in its folder, behind `_core/family.py`."""
