"""Have people rate a random sample of a result, and estimate what they would have said of all of it."""
