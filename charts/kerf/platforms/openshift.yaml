# OpenShift; after gpu-operator.yaml. See docs/getting-started/platforms/openshift.md.
openShift: true
