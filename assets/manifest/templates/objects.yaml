{{- range concat (.Values.objects | default list) (.Values.secretObjects | default list) (.Values.deferredObjects | default list) }}
---
{{ toJson . }}
{{- end }}
