"""Trees to a checked program: names resolved, types proved, overlays applied, and sugar reduced to a small core."""
