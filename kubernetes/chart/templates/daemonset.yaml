apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cordon
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: cordon}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cordon}
    spec:
      serviceAccountName: cordon-node
      priorityClassName: {{ .Values.priorityClassName | quote }}
      # The kernel gives cordond the node's pids.
      hostPID: true
      hostNetwork: true
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      initContainers:
        - name: install
          image: {{ .Values.image | quote }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [install, /usr/local/bin/cordon-runtime, /node]
          volumeMounts:
            - {name: runtime, mountPath: /node}
      containers:
        - name: cordond
          image: {{ .Values.image | quote }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [cordond, --no-module]
          securityContext: {privileged: true}
          volumeMounts:
            # If the node has not mounted this, cordond does, and the cells must outlast its container.
            - {name: bpf, mountPath: /sys/fs/bpf, mountPropagation: Bidirectional}
            - {name: cgroup, mountPath: /sys/fs/cgroup}
            - {name: configuration, mountPath: /etc/cordon, readOnly: true}
            - {name: run, mountPath: /run/cordon}
            - {name: state, mountPath: /var/lib/cordon}
            - {name: trail, mountPath: /var/log/cordon}
        - name: node
          image: {{ .Values.image | quote }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [cordon-node, --node, $(NODE_NAME)]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          securityContext:
            readOnlyRootFilesystem: true
            # The default one keeps it from /proc/1/root, where the containers' files are.
            appArmorProfile: {type: Unconfined}
            capabilities:
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID, SYS_CHROOT, SYS_PTRACE]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          volumeMounts:
            - {name: configuration, mountPath: /etc/cordon, readOnly: true}
            - {name: run, mountPath: /run/cordon}
            - {name: trail, mountPath: /var/log/cordon, readOnly: true}
      volumes:
        - {name: runtime, hostPath: {path: {{ .Values.runtimeDirectory | quote }}, type: DirectoryOrCreate}}
        - {name: bpf, hostPath: {path: /sys/fs/bpf, type: Directory}}
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
        - {name: configuration, hostPath: {path: /etc/cordon, type: DirectoryOrCreate}}
        - {name: run, hostPath: {path: /run/cordon, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /var/lib/cordon, type: DirectoryOrCreate}}
        - {name: trail, hostPath: {path: /var/log/cordon, type: DirectoryOrCreate}}
