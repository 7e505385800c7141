//! Reads objects that have yet to be applied.

use std::{path::PathBuf, sync::Arc};

use unpend_model::Object;

use super::{
    Found, Problem, ReadError,
    assembly::convert,
    error::Fault,
    source::{self, Input},
};

/// Gives the objects that bear on scheduling, in their order. Those that name no namespace are put in `namespace`.
pub fn read_manifests(paths: &[PathBuf], namespace: &str) -> Result<Vec<Object>, ReadError> {
    collect(&paths.iter().map(|path| Input::Path(path)).collect::<Vec<_>>(), namespace)
}

pub fn manifests_from_text(text: &str, namespace: &str) -> Result<Vec<Object>, ReadError> {
    collect(&[Input::Text(text)], namespace)
}

fn collect(inputs: &[Input], namespace: &str) -> Result<Vec<Object>, ReadError> {
    let mut all = Vec::new();
    source::read_all(inputs, &|_| (), &mut |found| {
        all.push(found);
        Ok(())
    })?;
    let (mut objects, mut file) = (Vec::new(), Arc::default());
    for found in all {
        match found {
            Found::File(name) => file = name,
            Found::Object(mut wire, place) => {
                let metadata = wire.metadata_mut();
                if metadata.namespace.is_empty() {
                    metadata.namespace = namespace.into();
                }
                if metadata.name.is_empty() && !metadata.generate_name.is_empty() {
                    metadata.name = format!("{}{:05}", metadata.generate_name, objects.len());
                }
                objects.push(convert(&wire, place).map_err(|fault| fault.in_file(&file))?);
            }
            Found::UnknownShape(kind, version, place) => {
                let cause = format!("its apiVersion is {version}, and we read only {}", kind.api_version());
                return Err(Problem::Object { object: kind.name().into(), cause }.at(place).in_file(&file));
            }
            Found::Described(_) => return Err(Fault::from(Problem::NotAManifest).in_file(&file)),
            Found::Other | Found::List { .. } | Found::Version(_) | Found::Snapshot(_) => {}
        }
    }
    Ok(objects)
}
