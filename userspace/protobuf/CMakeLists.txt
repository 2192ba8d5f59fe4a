# Generates the field numbers of the protobuf messages that heapsnoop writes, from the .proto files of packages.
find_program(PROTOC protoc REQUIRED)
find_program(MVN mvn REQUIRED)
find_path(PPROF_SCHEMA profile.proto PATHS /usr/share/gocode/src/github.com/google/pprof/proto REQUIRED)

# protobuf_fields(NAME ROOT PROTO [DEPENDENCY]) makes the library NAME_fields, which offers "protobuf/NAME.h".
function(protobuf_fields name root proto)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/include/protobuf/${name}.h)
    add_custom_command(
        OUTPUT ${header}
        COMMAND ${PROTOC} --proto_path=${root} --include_imports --descriptor_set_out=${name}.pb ${proto}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/generate_fields.py ${name}.pb ${header}
        DEPENDS generate_fields.py ${ARGN}
        COMMENT "Generating the field numbers of ${name}")
    add_library(${name}_fields INTERFACE ${header})
    target_include_directories(${name}_fields INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
endfunction()

protobuf_fields(pprof ${PPROF_SCHEMA} profile.proto ${PPROF_SCHEMA}/profile.proto)

# OTLP profiles are in development, and other versions of the schema may be incompatible.
set(otlp_version 1.10.0-alpha)
set(otlp_sha256 931e84b0802d77ae963e26c6ad6129b4ad0f2510fe907f019f5c988c2a869c3a)
set(otlp_jar opentelemetry-proto-${otlp_version}.jar)
add_custom_command(
    OUTPUT ${otlp_jar}
    COMMAND ${MVN} --quiet --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy
            -Dartifact=io.opentelemetry.proto:opentelemetry-proto:${otlp_version} -DoutputDirectory=.
    COMMAND echo ${otlp_sha256} ${otlp_jar} | sha256sum --check --quiet
    COMMAND ${CMAKE_COMMAND} -E tar xf ${otlp_jar} opentelemetry
    COMMENT "Fetching OTLP's schema")
protobuf_fields(otlp . opentelemetry/proto/collector/profiles/v1development/profiles_service.proto ${otlp_jar})
