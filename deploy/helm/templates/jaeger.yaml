{{- if include "toolbus.ownsJaeger" . }}
{{- $this := list . "jaeger" }}
{{- $config := .Files.Get "files/jaeger.yaml" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
data:
  config.yaml: | {{- trim $config | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ .Release.Name }}-jaeger
  selector:
    matchLabels: {{- include "toolbus.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolbus.selector" $this | nindent 8 }}
      annotations:
        checksum/config: {{ sha256sum $config | quote }}
    spec:
      {{- include "toolbus.pod" $this | nindent 6 }}
      containers:
        - name: jaeger
          image: {{ quote .Values.jaeger.image }}
          {{- include "toolbus.container" . | nindent 10 }}
          args: [--config=/etc/jaeger/config.yaml]
          ports:
            - { name: otlp, containerPort: 4318 }
            - { name: ui, containerPort: 16686 }
            - { name: health, containerPort: 13133 }
          startupProbe: { httpGet: { path: /status, port: health }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150 }
          readinessProbe: { httpGet: { path: /status, port: health }, periodSeconds: 10, timeoutSeconds: 5 }
          livenessProbe: { tcpSocket: { port: health }, periodSeconds: 30, timeoutSeconds: 10 }
          resources: {{ toJson .Values.jaeger.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/jaeger, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: {{ .Release.Name }}-jaeger } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: {{- include "toolbus.claim" .Values.jaeger.storage | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "toolbus.selector" $this | nindent 4 }}
  ports:
    - { name: otlp, port: 4318 }
    - { name: ui, port: 16686 }
{{- end }}
