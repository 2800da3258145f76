"""How each task is scored. Nothing here imports numba, MuJoCo or pydantic, so that `farhand metrics` starts quickly."""
