"""Chooses and draws figures. `draw.draw` is the way in."""
