"""Running a checked program. An action depends only on the world, the dice and the answers, and can be undone."""
