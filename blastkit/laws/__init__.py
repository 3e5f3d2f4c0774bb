"""Plain formulas. They import no fitting library, so that commands start quickly."""
