from distributed import Client, LocalCluster

import dweomer


def test_a_dask_cluster_gives_the_same_samples(write):
    script = write("blow.dw", "use sandbox\nobserve dealt = attack(hero, training_dummy()) + roll(2d6)\n")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        shared = dweomer.scenario_odds(script, samples=1000, seed=5, executor=client.get_executor())
    assert shared == dweomer.scenario_odds(script, samples=1000, seed=5)


def test_a_dask_cluster_gives_the_same_sweep():
    sweep = "const luck = 0%\nvary const luck in [10%, 50%, 90%]\nlet n = 0\nwhile chance(luck): n += 1\nn"
    cluster = LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        shared = dweomer.scenario_odds(source=sweep, executor=client.get_executor())
    assert shared == dweomer.scenario_odds(source=sweep)
