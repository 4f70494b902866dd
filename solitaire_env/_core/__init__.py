"""Cards, rules, deals and notation, and what a family of games must provide."""
