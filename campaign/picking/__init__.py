"""From the results so far to models, predictions and the next picks."""
