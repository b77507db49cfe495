"""What people do: import, take sentences, answer, retrain and export."""
