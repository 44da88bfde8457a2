"""The ways to score an HMnet's states, each under its own model of the speaker."""
