name: dask
address: null # a running scheduler; null starts a cluster on loopback
workers: null # of that local cluster; null uses all cores
