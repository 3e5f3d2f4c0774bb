"""Programs that run in child processes. They import nothing from blastkit."""
