from console.core.fields import checked
from console.settings.model import Scenario
from console.settings.scenario import changed
from console.trials.scores import SCORES_VERSION, names
from console.workflows.training.course import Level
from console.workflows.training.progress import level_progress, scenario_for

BY_HAND = changed(Scenario(), {"master.driver": "pointer"})


def level(**values):
    return checked(Level, {"title": "Wire", "task": {"name": "ring-on-wire"}} | values)


def figures(task, end="finished", **scores):
    """Made-up metrics, shaped as `metrics` gives them."""
    link = {"achieved": {"one_way_ms": 100.0, "loss_percent": 0.0}}
    usual = {"scores_version": SCORES_VERSION, "task": task, "finished": True, "time_s": 10.0, "errors": 0}
    return {
        "scores": dict.fromkeys(names(task), 1.5) | usual | scores,
        "events": [
            {"t_s": 0.0, "kind": "state", "text": "force armed"},
            {"t_s": 3.0, "kind": "bookmark", "text": "Bookmark 1"},
            {"t_s": 11.0, "kind": "end", "text": end},
        ],
        "link": {"command": link, "feedback": link},
        "timing": None,
        "simulated_operator": False,
    }


def attempt(store, trainee, of, course="c", console=BY_HAND, straight=False, **scores):
    """Files the trainee's next run of a level, with these scores."""
    runs = [run for run in store.runs(course) if run.trainee == trainee]
    condition = level_progress(of, runs, straight).next
    run = store.begin(trainee, course, of, condition, scenario_for(of, condition, console, 1))
    store.settle(run, figures(of.task.name, **scores))
    return store.run(run.id)
