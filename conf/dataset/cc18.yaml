_target_: fsbench.datasets.from_openml_tasks
summary: The 72 classification tasks of OpenML-CC18
only: []  # names from the list below; empty for all
official_splits: true  # false uses the protocol's folds
groups: null  # in those, null infers groups, and false does not
time: null  # the same for a time column
split: auto  # or shuffled, blocked, grouped
infer_missing: true  # false keeps far-out codes such as -999 as numbers
keep: []  # columns to keep, in the tasks that have them, although they look like identifiers
server: ${openml.server}
cache: ${openml.cache}
snapshots: ${output}/snapshots
timeout: 20  # seconds for which the server may stay silent
tasks:  # suite 99
  adult: 7592
  analcatdata_authorship: 3549
  analcatdata_dmft: 3560
  balance-scale: 11
  bank-marketing: 14965
  banknote-authentication: 10093
  Bioresponse: 9910
  blood-transfusion-service-center: 10101
  breast-w: 15
  car: 146821
  churn: 167141
  CIFAR_10: 167124
  climate-model-simulation-crashes: 146819
  cmc: 23
  cnae-9: 9981
  connect-4: 146195
  credit-approval: 29
  credit-g: 31
  cylinder-bands: 14954
  Devnagari-Script: 167121
  diabetes: 37
  dna: 167140
  dresses-sales: 125920
  electricity: 219
  eucalyptus: 2079
  Fashion-MNIST: 146825
  first-order-theorem-proving: 9985
  GesturePhaseSegmentationProcessed: 14969
  har: 14970
  ilpd: 9971
  Internet-Advertisements: 167125
  isolet: 3481
  jm1: 3904
  jungle_chess_2pcs_raw_endgame_complete: 167119
  kc1: 3917
  kc2: 3913
  kr-vs-kp: 3
  letter: 6
  madelon: 9976
  mfeat-factors: 12
  mfeat-fourier: 14
  mfeat-karhunen: 16
  mfeat-morphological: 18
  mfeat-pixel: 146824
  mfeat-zernike: 22
  MiceProtein: 146800
  mnist_784: 3573
  nomao: 9977
  numerai28.6: 167120
  optdigits: 28
  ozone-level-8hr: 9978
  pc1: 3918
  pc3: 3903
  pc4: 3902
  pendigits: 32
  PhishingWebsites: 14952
  phoneme: 9952
  qsar-biodeg: 9957
  satimage: 2074
  segment: 146822
  semeion: 9964
  sick: 3021
  spambase: 43
  splice: 45
  steel-plates-fault: 146817
  texture: 125922
  tic-tac-toe: 49
  vehicle: 53
  vowel: 3022
  wall-robot-navigation: 9960
  wdbc: 9946
  wilt: 146820
