"""Other tools' runs. Each reader makes a `Recording`, and `building` makes that a trajectory."""
