"""Tables: users' files, the bundled sets and the field sets."""
