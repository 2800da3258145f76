"""The parts that every scheme shares: governor, contact estimator, servo and guard."""
