"""The ways to pick sentences, by name and title. `models.selection` has their scores."""

STRATEGIES = {
    "default": "Doubt for each unit of reading, varied",
    "random": "Random",
    "least-confidence": "Least confidence",
    "mnlp": "MNLP",
    "entropy": "Token entropy",
}
