"""The MONAI Label app. Only `__main__`, `main`, `datastore` and `tasks` import `monailabel`."""
