"""Users' files: opening them, JSON Lines, and saving parts."""
