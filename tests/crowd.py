"""A run, 32 tells at one moment and a looping status, each in a process of its own: crowd.py DIR"""

import multiprocessing
import sys

import pandas as pd

from campaign import Campaign

folder, context = sys.argv[1], multiprocessing.get_context("fork")
together, over = context.Barrier(33), context.Event()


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
processes += [context.Process(target=each) for each in (run, watch)]
for each in processes:
    each.start()
for each in processes[:-1]:
    each.join()
over.set()
processes[-1].join()
sys.exit(any(each.exitcode for each in processes))
