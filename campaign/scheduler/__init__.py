"""Starting jobs, waiting for them, and recording how they ended.

`scheduler.Scheduler` carries out the steps of the loop, and `requests.fulfil` evaluates complexes that the user names.
Both work through `jobs.Jobs`. The process that does so, and holds the campaign's lock, is called the driver.
"""
