# kube-lifecycle release {{ .Release.Namespace }}/{{ .Release.Name }}
{{- $found := dict "objects" list "numbers" dict "seen" dict "namespace" .Release.Namespace }}
{{- $_ := include "deferred" (dict "Values" .Values "found" $found) }}
{{- $objects := concat (.Values.objects | default list) (.Values.largeObjects | default list) (.Values.secretObjects | default list) $found.objects }}
{{- range $objects }}
{{- /* Only with orderingOnly, where no program decides what may go. */}}
{{- if $.Values.keptKinds }}
{{- $marks := merge dict (.metadata.annotations | default dict) (.metadata.labels | default dict) }}
{{- if or (has .kind $.Values.keptKinds) (eq (toString (get $marks "kube-lifecycle/keep")) "true") }}
{{- $_ := set .metadata "annotations" (set (.metadata.annotations | default dict) "helm.sh/resource-policy" "keep") }}
{{- end }}
{{- end }}
---
{{ include "exact" (dict "object" . "numbers" $found.numbers) }}
{{- end }}
