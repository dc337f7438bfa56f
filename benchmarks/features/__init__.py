"""Times each feature through each interface that offers it."""
