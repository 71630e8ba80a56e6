"""What a scenario can do, and how likely each outcome is: exactly where that is feasible, else by sampling."""
