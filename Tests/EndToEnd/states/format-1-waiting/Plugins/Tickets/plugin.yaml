name: tickets
summary: The tickets of a project.
options:
  project: {required: true}
  size: {default: 10}
plugin: http
with:
  url: http://127.0.0.1:9/tickets
  query: {projectKey: "{{ $options.project }}", size: "{{ $options.size }}"}
