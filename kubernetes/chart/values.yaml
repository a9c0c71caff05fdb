# What "make image" builds, under the name by which the nodes find it.
image: docker.io/library/cordon:0.2.0
imagePullPolicy: IfNotPresent

# The nodes that get Cordon. Confined pods are scheduled only there.
nodeSelector: {}
tolerations:
  - operator: Exists

# GKE admits this class only in kube-system, or with a ResourceQuota for it. "" is for none.
priorityClassName: system-node-critical

# Where cordon-runtime is put on each node. containerd's BinaryName must lead there.
runtimeDirectory: /opt/cordon/bin

# The Secrets that profiles may take credentials from, by namespace. For example: {team-a: [github]}
secrets: {}

# Here a selected pod is admitted even without the RuntimeClass. The release's namespace is added.
exemptNamespaces:
  - kube-system
