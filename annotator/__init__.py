"""Spanloop: named-entity annotation with active learning."""
