"""Jobs as processes of their own, which talk to the driver only through files in their folder."""
