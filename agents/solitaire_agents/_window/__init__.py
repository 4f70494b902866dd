"""The table where people play and watch. Only `app`, `chrome` and `gif` draw; the rest needs no window."""
