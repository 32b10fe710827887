"""From what the model and the hazard rules saw to findings: missing, hazardous or needless."""
