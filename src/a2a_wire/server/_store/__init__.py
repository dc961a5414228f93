"""The task store of function agents, and the databases that it runs on."""
