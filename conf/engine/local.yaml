name: local
workers: null # null uses all cores
