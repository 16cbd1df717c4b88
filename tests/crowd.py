"""A run, 32 tells at one moment and a looping status, process in a process of its own: crowd.py DIR"""

import multiprocessing
import sys

import pandas as pd

from campaign import Campaign

folder = sys.argv[1]
context = multiprocessing.get_context("fork")
together = context.Barrier(33)  # the tells, and the run once its first round is over
over = context.Event()


def tell(index):
    campaign = Campaign.open(folder)
    row = {**campaign.space.at(campaign.space.rows[70 * index]), "barrier": 1.0, "told": index}
    together.wait()
    campaign.tell(pd.DataFrame([row]))


def run():
    for round_ in Campaign.open(folder).rounds():
        if round_.number == 0:
            together.wait()


def watch():
    campaign = Campaign.open(folder)
    while not over.wait(0.01):
        campaign.status()


processes = [context.Process(target=tell, args=[index]) for index in range(32)]
processes += [context.Process(target=target) for target in (run, watch)]
for process in processes:
    process.start()
for process in processes[:-1]:
    process.join()
over.set()
processes[-1].join()
sys.exit(any(process.exitcode for process in processes))
