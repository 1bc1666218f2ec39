"""The feed: serves problems to an RL trainer over HTTP, and grades and groups its rollouts."""
