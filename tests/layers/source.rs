//! Finds what each file of a crate names, and the file that defines it.
//!
//! It reads tokens and not syntax, so that it sees into macros. Unit tests are left out, since they
//! may use the whole crate.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// The names along a path. A module's start below `crate`.
pub type Names = Vec<String>;

/// One path, in a `use` or inline.
pub struct Mention {
    /// The module of the file that it stands in.
    pub file: Names,
    /// That, or an inline module of it.
    scope: Names,
    pub path: Names,
    /// It is in a `pub use`, of any reach.
    pub is_reexport: bool,
    pub is_glob: bool,
}

pub enum Definition {
    /// An item of a file, or with no name, the module itself.
    Here { file: Names, item: Option<String> },
    /// The path in another crate.
    Outside(Names),
}

#[derive(Default)]
pub struct Source {
    pub mentions: Vec<Mention>,
    files: BTreeSet<Names>,
    modules: BTreeSet<Names>,
    /// The paths that a name stands for in a module: several, under different `cfg`s.
    imports: BTreeMap<(Names, String), Vec<Names>>,
    /// The file of each `#[macro_export]`.
    macros: BTreeMap<String, Names>,
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    match token {
        Some(TokenTree::Ident(ident)) => ident == text,
        Some(TokenTree::Punct(punct)) => text.chars().eq([punct.as_char()]),
        _ => false,
    }
}

fn joined(path: &[String], name: &str) -> Names {
    [path, &[name.to_owned()]].concat()
}

impl Source {
    pub fn read(folder: &Path) -> Self {
        let (mut source, mut paths) = (Self::default(), vec![folder.to_owned()]);
        while let Some(path) = paths.pop() {
            if path.is_dir() {
                paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension() == Some("rs".as_ref()) && !path.ends_with("tests.rs") {
                let name = path.strip_prefix(folder).unwrap();
                source.add_file(name, &fs::read_to_string(&path).unwrap());
            }
        }
        source
    }

    pub fn add_file(&mut self, name: &Path, text: &str) {
        let name = name.with_extension("");
        let names = name.iter().map(|part| part.to_str().unwrap().to_owned());
        let file: Names = names.filter(|part| part != "mod" && part != "lib").collect();
        self.files.insert(file.clone());
        self.modules.extend((0..=file.len()).map(|len| file[..len].to_vec()));
        self.scan(&file, &file, text.parse().unwrap());
    }

    fn scan(&mut self, file: &Names, scope: &Names, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let (mut at, mut is_exported) = (0, false);
        while let Some(token) = tokens.get(at) {
            let back = |steps| tokens.get(at.wrapping_sub(steps));
            match &tokens[at..] {
                [_, name, TokenTree::Group(body), ..] if is(Some(token), "mod") => {
                    let inner = joined(scope, &name.to_string());
                    self.modules.insert(inner.clone());
                    if !is(Some(name), "tests") {
                        self.scan(file, &inner, body.stream());
                    }
                    at += 2;
                }
                [_, _, name, ..] if is(Some(token), "macro_rules") && is_exported => {
                    self.macros.insert(name.to_string(), file.clone());
                    is_exported = false;
                }
                [_, rest @ ..] if is(Some(token), "use") && !is(rest.first(), "<") => {
                    let len = rest.iter().take_while(|token| !is(Some(token), ";")).count();
                    let is_reexport = is(back(1), "pub") || is(back(2), "pub");
                    self.scan_use(file, scope, Vec::new(), &rest[..len], is_reexport);
                    at += len;
                }
                // The path in `pub(in path)` is no import.
                [TokenTree::Group(_), ..] if is(back(1), "pub") => {}
                [TokenTree::Group(group), ..] => {
                    let first = group.stream().into_iter().next();
                    is_exported |= is(first.as_ref(), "macro_export");
                    self.scan(file, scope, group.stream());
                }
                [TokenTree::Ident(first), ..] => {
                    let mut path = vec![first.to_string()];
                    while let [_, a, b, TokenTree::Ident(next), ..] = &tokens[at..]
                        && is(Some(a), ":")
                        && is(Some(b), ":")
                    {
                        path.push(next.to_string());
                        at += 3;
                    }
                    if path.len() > 1 {
                        let (file, scope) = (file.clone(), scope.clone());
                        let (is_reexport, is_glob) = (false, false);
                        self.mentions.push(Mention { file, scope, path, is_reexport, is_glob });
                    }
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// Reads one tree of a `use`, which continues `path`.
    fn scan_use(
        &mut self,
        file: &Names,
        scope: &Names,
        mut path: Names,
        tree: &[TokenTree],
        is_reexport: bool,
    ) {
        let mut halves = tree.split(|token| is(Some(token), "as"));
        for token in halves.next().unwrap() {
            match token {
                TokenTree::Ident(name) if name != "self" || path.is_empty() => {
                    path.push(name.to_string())
                }
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    let tokens = Vec::from_iter(group.stream());
                    for tree in
                        tokens.split(|token| is(Some(token), ",")).filter(|tree| !tree.is_empty())
                    {
                        self.scan_use(file, scope, path.clone(), tree, is_reexport);
                    }
                    return;
                }
                _ => {}
            }
        }
        let is_glob = is(tree.last(), "*");
        let alias = halves.next().and_then(<[_]>::last).map(ToString::to_string);
        if let Some(name) = alias.or(path.last().cloned()).filter(|_| !is_glob) {
            self.imports.entry((scope.clone(), name)).or_default().push(path.clone());
        }
        let (file, scope) = (file.clone(), scope.clone());
        self.mentions.push(Mention { file, scope, path, is_reexport, is_glob });
    }

    /// Where it leads, through any re-exports.
    pub fn definitions(&self, mention: &Mention) -> Vec<Definition> {
        self.resolve(&mention.scope, &mention.path, &[])
    }

    /// `followed` has the imports that led here: `use name::name` must not lead to itself.
    fn resolve(
        &self,
        scope: &Names,
        path: &[String],
        followed: &[(Names, String)],
    ) -> Vec<Definition> {
        let mut module = scope.clone();
        for (at, name) in path.iter().enumerate() {
            let key = (module.clone(), name.clone());
            if name == "crate" {
                module.clear();
            } else if name == "super" {
                module.pop();
            } else if self.modules.contains(&joined(&module, name)) {
                module.push(name.clone());
            } else if let Some(imports) =
                self.imports.get(&key).filter(|_| !followed.contains(&key))
            {
                let followed = [followed, &[key]].concat();
                let paths = imports.iter().map(|import| [import, &path[at + 1..]].concat());
                return paths.flat_map(|path| self.resolve(&module, &path, &followed)).collect();
            } else if name != "self" {
                let exported = self.macros.get(name).filter(|_| module.is_empty());
                if at == 0 && exported.is_none() {
                    return vec![Definition::Outside(path.to_vec())];
                }
                let file = self.file_of(exported.unwrap_or(&module));
                return vec![Definition::Here { file, item: Some(name.clone()) }];
            }
        }
        vec![Definition::Here { file: self.file_of(&module), item: None }]
    }

    fn file_of(&self, module: &[String]) -> Names {
        let mut outer = (0..=module.len()).rev().map(|len| &module[..len]);
        outer.find(|file| self.files.contains(*file)).unwrap_or_default().to_vec()
    }
}
