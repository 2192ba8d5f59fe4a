# For Kubernetes 1.30 or later. Set `image` to where you pushed the image of the Dockerfile beside this file.
apiVersion: v1
kind: Namespace
metadata:
  name: heapsnoop
  labels:
    pod-security.kubernetes.io/enforce: privileged # The stricter levels forbid hostPID.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: heapsnoop
  namespace: heapsnoop
data:
  heapsnoop.toml: |
    # The daemon keeps recordings on each node, and serves metrics and profiles.
    peers = "heapsnoop.heapsnoop.svc:9747" # for /targets/all
---
apiVersion: v1
kind: Service
metadata:
  name: heapsnoop
  namespace: heapsnoop
  labels:
    app.kubernetes.io/name: heapsnoop
spec:
  clusterIP: None # Its name resolves to every daemon, since each knows only its own node's JVMs.
  selector:
    app.kubernetes.io/name: heapsnoop
  ports:
    - name: http
      port: 9747
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: heapsnoop
  namespace: heapsnoop
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: heapsnoop
  template:
    metadata:
      labels:
        app.kubernetes.io/name: heapsnoop
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64 # Remove it if the image has both CPUs.
      tolerations:
        - operator: Exists
      containers:
        - name: heapsnoop
          image: heapsnoop:0.1.0
          args: [daemon, --config, /etc/heapsnoop/heapsnoop.toml, --listen, "[::]:9747"]
          env:
            - name: HEAPSNOOP_HOST
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: http
              containerPort: 9747
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 30
          resources:
            requests:
              cpu: 50m
              memory: 200Mi
            limits:
              memory: 512Mi
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # Some releases of CRI-O's seccomp profile allow perf_event_open only with PERFMON.
              # Before Linux 5.11 eBPF maps count as locked memory, whose limit a pod can lift only with SYS_RESOURCE.
              add: [SYS_ADMIN, SYS_PTRACE, DAC_READ_SEARCH, SETUID, SETGID, PERFMON, SYS_RESOURCE]
            seccompProfile:
              type: RuntimeDefault
            # The runtimes' own profile and label let a container trace nothing outside them.
            appArmorProfile:
              type: Unconfined
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - name: config
              mountPath: /etc/heapsnoop
              readOnly: true
            - name: recordings
              mountPath: /var/lib/heapsnoop
            - name: pod-names
              mountPath: /var/log/pods
              readOnly: true
      volumes:
        - name: config
          configMap:
            name: heapsnoop
        - name: recordings
          hostPath:
            path: /var/lib/heapsnoop
            type: DirectoryOrCreate
        - name: pod-names
          hostPath:
            path: /var/log/pods
            type: Directory
