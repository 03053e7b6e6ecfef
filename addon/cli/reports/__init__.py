"""What the check writes for a build server: baselines, JUnit, and a page with pictures."""
