"""From predictions to decisions: limits, charges, clearances and the assessment of a plan."""
