---
# Real Ray on two hosts, in namespaces with no route out.
scenario:
  name: ray
