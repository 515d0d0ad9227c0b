# kube-lifecycle release {{ .Release.Namespace }}/{{ .Release.Name }}
{{- $objects := concat (.Values.objects | default list) (.Values.secretObjects | default list) (.Values.deferredObjects | default list) }}
{{- if and .Values.emptyIsAnError (not $objects) }}
{{- fail "yaml holds no object. If it is from a failed export, a deploy would delete all that it held. Check where it comes from. If it may be empty, also pass objects: []." }}
{{- end }}
{{- range $objects }}
{{- /* Only with orderingOnly, where no program decides what may go. */}}
{{- if $.Values.keptKinds }}
{{- $marks := merge dict (.metadata.annotations | default dict) (.metadata.labels | default dict) }}
{{- if or (has .kind $.Values.keptKinds) (eq (toString (get $marks "kube-lifecycle/keep")) "true") }}
{{- $_ := set .metadata "annotations" (set (.metadata.annotations | default dict) "helm.sh/resource-policy" "keep") }}
{{- end }}
{{- end }}
---
{{ toJson . }}
{{- end }}
