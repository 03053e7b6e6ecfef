"""The level check and Fix: findings, their evidence, and their remedies."""
